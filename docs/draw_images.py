"""Draw the pictures of docs/images/ by running the examples in docs/plots.md and docs/gallery/."""

import doctest
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib import pyplot as plt
from PIL import Image  # comes with matplotlib

DOCS = Path(__file__).resolve().parent
EXAMPLE = re.compile(r"```(?:python|pycon)\n(.*?)```\n(?:\n!\[[^\]]*\]\((.*?)\))?", re.DOTALL)


def picture(figure):
    figure.canvas.draw()
    return Image.frombuffer("RGBA", figure.canvas.get_width_height(), figure.canvas.buffer_rgba())


def save(figures, path):
    """The figures side by side, in few enough colours to keep the file small."""
    for figure in figures:
        figure.set(size_inches=(6.4, 3.6) if len(figures) == 1 else (4.4, 3.6), dpi=120)
        figure.set_layout_engine("constrained")
    parts = [picture(figure) for figure in figures]
    sheet = Image.new("RGB", (sum(part.width for part in parts), parts[0].height))
    for place, part in enumerate(parts):
        sheet.paste(part, (place * part.width, 0))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def draw(page):
    """Run the page's examples, and save the open figures wherever a picture follows one."""
    names = {}
    for code, image in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if code.startswith(">>>"):
            code = doctest.script_from_examples(code)
        exec(code, names)
        if image:
            save([plt.figure(number) for number in plt.get_fignums()], page.parent / image)
        plt.close("all")


if __name__ == "__main__":
    plt.switch_backend("agg")
    with TemporaryDirectory() as folder, chdir(folder):  # examples may write files
        for page in DOCS / "plots.md", *sorted(DOCS.glob("gallery/*.md")):
            draw(page)
