"""MNIST's digits 0, 1 and 2, after the PCA tutorial of Machine Learning Plus."""

from pathlib import Path

from jacobi_pca import PCA, examples, plot
from jacobi_pca.validation.checks import Section, as_printed, at_most
from jacobi_pca.validation.published.recipe import all_as_printed, picture

RATIOS = "0.22 0.10 0.06 0.06 0.04 0.04 0.03 0.03 0.02 0.02"


def run(picture_folder: Path) -> Section:
    X, _, digits = examples.load("mnist")
    checks = []
    # The tutorial's minus sign is that of scikit-learn before 1.5, which is sign="scores" here.
    for rule, sign in (("loadings", ""), ("scores", "-")):
        pca = PCA(sign=rule)
        scores = pca.fit_transform(X)
        dot_product = pca.components_[0] @ (X[0] - X.mean(axis=0))
        name = f"sign={rule}"
        checks += [
            *all_as_printed(f"{name}: shape of the scores", "3147 784", scores.shape),
            as_printed(f"{name}: score (0, 0)", f"{sign}134.27", scores[0, 0]),
            as_printed(f"{name}: score (0, 0), more digits*", f"{sign}134.2724107", scores[0, 0]),
            as_printed(f"{name}: PC1 . first centred row", f"{sign}134.27", dot_product),
            at_most(f"{name}: |score - dot product|", abs(scores[0, 0] - dot_product), 1e-10),
            *all_as_printed(f"{name}: ratio", RATIOS, pca.explained_variance_ratio_[:10]),
            at_most(
                f"{name}: max |inverse_transform - pixels|",
                abs(pca.inverse_transform(scores) - X).max(),
                1e-9,
            ),
        ]
    checks += [
        as_printed("constant pixels*", "211", sum(pca.model_.column_deviations == 0)),
        as_printed("variances that are not 0*", "554", sum(pca.explained_variance_ > 0)),
    ]
    path = picture(
        picture_folder / "mnist-scores.png", "MNIST", plot.scores, scores, digits, pca=pca
    )
    return Section("MNIST 0, 1 and 2 (Machine Learning Plus)", checks, pictures=[path])
