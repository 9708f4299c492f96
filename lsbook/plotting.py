"""The book's figure style: one colour for each method, and figures that carry alt text."""

import io
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from PIL import Image

#: One colour for each method, from Okabe and Ito's colour-blind-safe palette.
COLORS = {
    "data": "#6f6f6f",
    "truth": "#000000",
    "ols": "#0072b2",
    "constrained": "#d55e00",
    "recursive": "#56b4e9",
    "forgetting": "#e69f00",
    "window": "#009e73",
    "els": "#cc79a7",
    "gls": "#5d3a9b",
    "other": "#8c510a",
}

#: How the truth is drawn: ``ax.plot(t, beta, **TRUTH)``.
TRUTH: dict[str, Any] = {"color": COLORS["truth"], "linestyle": "--", "linewidth": 1.2}

#: Pixels to the inch on the page. Pictures hold more, to stay sharp on a fine screen.
PAGE_DPI = 100

# The Chinese fonts of Linux, Windows and macOS, those for simplified characters first.
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Source Han Sans CN"),
    *("Microsoft YaHei", "DengXian", "SimHei", "SimSun"),
    *("PingFang SC", "Hiragino Sans GB", "Heiti SC", "Songti SC", "Arial Unicode MS"),
    *("WenQuanYi Micro Hei", "Noto Serif CJK SC", "AR PL SungtiL GB", "Droid Sans Fallback"),
    *("Noto Sans CJK TC", "Microsoft JhengHei", "PingFang TC"),
)


def _chinese_font() -> list[str]:
    """Return the name of one installed Chinese font, or of none."""
    # Matplotlib warns at every plot about a font that is missing, or has no regular weight.
    regular = {font.name for font in fontManager.ttflist if font.weight in (400, "normal")}
    return [name for name in _CHINESE_FONTS if name in regular][:1]


def use_style() -> None:
    """Make the book's style Matplotlib's default.

    Labels may be in Chinese if a common Chinese font is installed. Matplotlib draws a label that
    holds ``$…$`` in a single font, so name one there, as in ``fontfamily="Microsoft YaHei"``.
    """
    methods = [color for name, color in COLORS.items() if name not in ("data", "truth")]
    plt.rcParams.update(
        {
            "figure.figsize": (7.0, 3.6),
            "figure.constrained_layout.use": True,
            "figure.facecolor": "white",
            "font.family": ["sans-serif", *_chinese_font()],
            "font.size": 10.5,
            "axes.titlesize": 10.5,
            "axes.prop_cycle": plt.cycler(color=methods),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "axes.grid": True,
            "grid.color": "#ebebeb",
            "legend.fontsize": 9.5,
            "legend.edgecolor": "none",
            "legend.framealpha": 0.85,
            "lines.linewidth": 1.7,
            "lines.markersize": 4.5,
        }
    )


def render(fig: Figure, dpi: int) -> Image.Image:
    """Close a figure and return its pixels."""
    pixels = io.BytesIO()
    fig.savefig(pixels, format="tiff", dpi=dpi, facecolor="white")
    plt.close(fig)
    return Image.open(pixels).convert("RGB")


def still(picture: Image.Image, width: int, alt: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the data and metadata with which a notebook stores a picture."""
    png = io.BytesIO()
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(png, "png", optimize=True)
    data = {"image/png": png.getvalue(), "text/plain": alt}
    return data, {"image/png": {"width": width, "alt": alt}}


def show(fig: Figure, alt: str) -> None:
    """Show a figure in a notebook.

    Parameters
    ----------
    fig
        The figure, which is closed afterwards.
    alt
        What the figure shows, in a sentence or two, for a reader who cannot see it.
    """
    from IPython.display import display

    data, metadata = still(render(fig, 160), round(fig.get_figwidth() * PAGE_DPI), alt)
    display(data, metadata=metadata, raw=True)


def draw_path(path: Any, t: Any, truth: Any, level: float, color: str | None) -> Figure:
    """Draw the figure of `lsbook.Path.plot`."""
    n, p = path.coef.shape
    times = np.arange(1, n + 1) if t is None else np.asarray(t)
    if times.shape != (n,):
        raise ValueError(f"t has shape {times.shape}, but the path has {n} rows.")
    true = np.full((1, p), np.nan) if truth is None else truth
    if len(true) not in (1, n):
        raise ValueError(f"truth has {len(true)} rows, but it must have 1 or {n}.")
    true, band = np.broadcast_to(true, (n, p)), path.conf_int(level)
    color = color or COLORS["recursive"]
    fig, axes = plt.subplots(
        p, sharex=True, squeeze=False, figsize=(7, 1.2 + 1.3 * p), layout="constrained"
    )
    for j, ax in enumerate(axes[:, 0]):
        ax.fill_between(times, *band[:, j].T, color=color, alpha=0.25, linewidth=0)
        ax.plot(times, path.coef[:, j], color=color)
        ax.plot(times, true[:, j], **TRUTH)
        ax.set_ylabel(path.names[j].replace("$", r"\$"))  # a name is text, not maths
        # The first few estimates are wild, and would flatten the rest of the picture.
        shown = np.column_stack([band[:, j], path.coef[:, j], true[:, j]])
        shown = shown[np.isfinite(path.coef[:, j])][min(2 * p + 2, n // 4) :]
        shown = shown[np.isfinite(shown)]
        if shown.size and (margin := 0.08 * np.ptp(shown)) > 1e-9 * np.abs(shown).max():
            ax.set_ylim(shown.min() - margin, shown.max() + margin)
    axes[0, 0].set_title(f"Estimates with {100 * level:g}% confidence bands")
    axes[-1, 0].set_xlabel("rows seen" if t is None else "time")
    return fig
