"""The terms of the course. A test keeps docs/glossary.md equal to them."""

import re
from html import escape

TERMS = {
    "Accuracy": "The share of rows whose class is predicted rightly. The error rate is the rest",
    "AdaBoost": "Boosting that gives more weight to the rows that the last member got wrong",
    "Anomaly detector": (
        "A model of where ordinary rows lie, which scores a row by its distance from there"
    ),
    "AUC": "The chance that a row of a class is ranked above a row that is not of it",
    "Average precision": (
        "The mean, over the rows of a class, of that class's share among the rows ranked at least"
        " as high"
    ),
    "Bagging": (
        "Short for bootstrap aggregating: train one kind of model on many random bags of the "
        "rows, and average the answers or let them vote"
    ),
    "Base learner (learner)": "The kind of model that every member is, such as a decision tree",
    "Bias": "How far a model is from the truth on average, over training sets",
    "Boosting": "Fitting members in turn, each on what the earlier ones got wrong",
    "Bootstrap sample (bag)": (
        "Rows drawn at random, each put back before the next draw. With as many draws as there "
        "are rows, it holds about 63% of them"
    ),
    "Brier loss": (
        "The squared error of predicted probabilities, summed over the classes: from 0 to 2"
    ),
    "Class": "One of the answers that a row can have, such as pass or fail",
    "Correlation, covariance": (
        "How far two things rise and fall together. What members have in common does not average "
        "out"
    ),
    "Cross-validation": (
        "Testing on each of several parts of the table, the folds, with a model trained on the rest"
    ),
    "Decision tree": (
        "A model that asks one yes-or-no question after another about a row, until it reaches an "
        "answer"
    ),
    "Denoiser": "A model that takes the random speckles out of an image",
    "Ensemble": "Several models, its members, that answer together",
    "Feature": "A column that a model learns from. The target is the column that it predicts",
    "Fold": "One of the parts into which cross-validation divides a table",
    "Fresh rows": "Newly generated rows. They are so many that their score is the most exact",
    "Gradient boosting": (
        "Boosting that fits each member to the residuals, and adds a share of it, the learning rate"
    ),
    "Hard voting": "Counting each member's pick as one vote",
    "Impurity": (
        "How mixed the answers of some rows are: 0 if all agree. Gini impurity is the chance that"
        " two of them differ in class"
    ),
    "Impurity importance": (
        "A feature's share of the impurity that the splits removed. It favours features with many"
        " values"
    ),
    "Independent": "Said of two things when knowing one tells nothing about the other",
    "Leaf": "An end of a decision tree, where it stops asking and gives its answer",
    "Member": "One of the models in an ensemble",
    "Model": "A rule that is learned from known rows, and predicts the answer for new ones",
    "Noise": "The part of the error that no model can remove",
    "Out-of-bag": (
        "Said of a row that a member's bag left out. The out-of-bag score tests each row on the "
        "members that never saw it"
    ),
    "Overfitting": (
        "Learning the accidents of the training rows, so that new rows are predicted worse"
    ),
    "Pasting": "Bagging in which a drawn row is not put back, so that no bag holds it twice",
    "Permutation importance": (
        "The score that is lost when a feature is shuffled. It overlooks a feature that has a "
        "stand-in"
    ),
    "Random forest": "Bagged trees whose every split may choose from only a few random features",
    "Random patches (patches)": "Members that each see only some rows and some features",
    "Random subspaces (subspaces)": "Members that each see all the rows, but only some features",
    "Residual": "A row's target less what the model predicts for it",
    "Row": (
        "One example in a table, such as one student. Training rows are those that a model learns"
        " from"
    ),
    "R²": (
        "1 less the squared error's share of the target's variance: 1 is perfect, and 0 is "
        "guessing the mean"
    ),
    "Soft voting": "Averaging the members' probabilities, so that a surer member counts for more",
    "Split": "One question of a tree, which cuts the rows in two by one column",
    "Stump": "A tree with a single split",
    "Test rows": "Rows that are held out from training, to score a model on",
    "Unstable": (
        "Said of a kind of model whose answers change much when its training rows change a little"
    ),
    "Variance": "How much a model's answers change from one training set to another",
    "With replacement": "Putting each drawn row back, so that it can be drawn again",
}
# "Bootstrap sample (bag)" goes by either name, in the singular or the plural.
_MEANINGS = {
    name.strip().lower().removesuffix("s"): meaning
    for term, meaning in TERMS.items()
    for name in re.findall(r"[^(),]+", term)
}


def defined(words: str) -> str:
    """Each `**term**`, which must be in TERMS, as HTML that shows its meaning on hover or focus."""

    def term(found: re.Match[str]) -> str:
        meaning = escape(_MEANINGS[found[1].lower().removesuffix("s")])
        return f'<b class="lab-term" tabindex="0" data-meaning="{meaning}.">{found[1]}</b>'

    return re.sub(r"\*\*(.+?)\*\*", term, " ".join(words.split()))
