"""Draw the pictures of docs/images/ by running the examples in docs/plots.md."""

import re
from pathlib import Path

from matplotlib import pyplot as plt
from PIL import Image  # comes with matplotlib

DOCS = Path(__file__).parent
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n!\[[^\]]*\]\((.*?)\))?", re.DOTALL)


def picture(figure):
    figure.canvas.draw()
    return Image.frombuffer("RGBA", figure.canvas.get_width_height(), figure.canvas.buffer_rgba())


def save(figures, path):
    """The figures side by side, in few enough colours to keep the file small."""
    for figure in figures:
        figure.set(size_inches=(6.4, 3.6) if len(figures) == 1 else (4.4, 3.6), dpi=120)
    parts = [picture(figure) for figure in figures]
    sheet = Image.new("RGB", (sum(part.width for part in parts), parts[0].height))
    for place, part in enumerate(parts):
        sheet.paste(part, (place * part.width, 0))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    plt.switch_backend("agg")
    names = {}
    for code, image in EXAMPLE.findall((DOCS / "plots.md").read_text(encoding="utf-8")):
        exec(code, names)
        if image:
            save([plt.figure(number) for number in plt.get_fignums()], DOCS / image)
        plt.close("all")
