"""Redraw the manual's pictures: `python docs/images/draw.py`.

A picture that follows a Python block is what that block draws, so the two cannot drift apart.
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

from jacobi_pca import PCA, examples, plot

IMAGES = Path(__file__).parent
PAGES = ("tutorial.md", "reading-results.md")
BLOCK_AND_PICTURE = re.compile(r"```python\n(.*?)```\s*(?:!\[[^]]*\]\(images/(\S+?)\))?", re.S)


def save(name: str, dpi: int = 90) -> None:
    plt.savefig(IMAGES / name, dpi=dpi, bbox_inches="tight")
    plt.close()


def draw_page(page: Path) -> None:
    namespace: dict = {}
    for code, picture in BLOCK_AND_PICTURE.findall(page.read_text(encoding="utf-8")):
        exec(code, namespace)
        if picture:
            save(picture)


def draw_readme() -> None:
    wine, mnist = examples.load("wine"), examples.load("mnist")
    _, (left, middle, right) = plt.subplots(
        1, 3, figsize=(13, 3.9), width_ratios=[1, 1.1, 1.15], layout="constrained"
    )
    plot.pareto(PCA(standardize=True).fit(wine.X), ax=left).set_title("Wine: variance explained")
    pca = PCA(6)
    plot.scores(pca.fit_transform(mnist.X), mnist.labels, pca=pca, ax=middle)
    middle.set_title("MNIST: 784 pixels on two axes")
    plot.component_images(pca, ax=right).set_title("MNIST: the components")
    save("readme.png", dpi=125)


if __name__ == "__main__":
    plt.switch_backend("agg")
    for name in PAGES:
        draw_page(IMAGES.parent / name)
    draw_readme()
