"""The Playground's first scene as one would write it with scikit-learn and matplotlib."""

import numpy as np
import streamlit as st
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

LEARNERS = {
    "tree": DecisionTreeClassifier(),
    "neighbours": KNeighborsClassifier(),
    "linear": LogisticRegression(),
    "svm": SVC(),
    "net": MLPClassifier((32,), learning_rate_init=0.02, max_iter=300),
}

X, y = make_moons(500, noise=0.3, random_state=42)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=42)
xs, ys = np.meshgrid(np.linspace(-2, 3, 300), np.linspace(-1.5, 2, 300))
grid = np.column_stack([xs.ravel(), ys.ravel()])

learner = LEARNERS[st.query_params["learner"]]
members = st.sidebar.slider("Members", 1, 1000, int(st.query_params["members"]))
bagging = BaggingClassifier(learner, members, max_samples=100, n_jobs=-1, random_state=0)
st.title("One model and an ensemble")
for name, column, model in zip(
    ("single", "ensemble"), st.columns(2), (learner, bagging), strict=True
):
    model.fit(X_train, y_train)
    shade = model.predict_proba(grid)[:, 1] if model is bagging else model.predict(grid)
    figure = Figure()
    axes = figure.subplots()
    axes.contourf(xs, ys, shade.reshape(xs.shape), alpha=0.4)
    axes.scatter(*X.T, c=y, s=12)
    axes.set_title(f"{name}, {members}: {model.score(X_test, y_test):.1%}")
    column.container(key=f"plain-{name}").pyplot(figure)
