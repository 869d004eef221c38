"""The verdict on a visitor's table, what lies behind it, and what they can take away."""

import streamlit as st

from bagging_core.analysis.forecasting import opens_on_forecast, why_no_forecast
from bagging_core.ui import controls, text
from bagging_core.workbench import inputs, predicting, saved, start, verdict, why
from bagging_core.workbench.decisions import show_calls, with_rule, with_rule_and_class
from bagging_core.workbench.forecast import show_forecast
from bagging_core.workbench.inputs import analysis_of
from bagging_core.workbench.summary import show_summary

VIEWS = {
    "forecast": "Forecast",
    "summary": "Summary",
    "table": "The table",
    "scores": "Scores",
    "errors": "Errors",
    "reasons": "Reasons",
    "calls": "Whom to call",
    "predict": "Predict",
    "why": "Why this row?",
    "save": "Save",
}


def show_table() -> None:
    st.title("How well can your data be predicted?")
    given = inputs.choose_table(other_offers=saved.show_saved_upload)
    data = given.prepared.dataset
    setup = inputs.choose_setup(data)
    start.introduce(given)

    analysis = analysis_of(given, setup)
    verdict.show_verdict(analysis, given)

    views = {key: label for key, label in VIEWS.items() if key != "calls" or data.classes}
    if why_no_forecast(analysis):
        del views["forecast"]
    first = "forecast" if opens_on_forecast(analysis) else "summary"
    view = controls.choice("view", "Look further", views, first, style="bare buttons")
    with st.container(key=f"view-{view}"):
        if view == "summary":
            show_summary(analysis)
        elif view == "table":
            verdict.show_columns(analysis)
        elif view == "scores":
            verdict.show_scores(analysis)
        elif view == "errors":
            verdict.show_errors(with_rule(analysis))
        elif view == "calls":
            show_calls(analysis)
        elif not analysis.is_final:
            # These train further or hand something over, which must be of the model that stays.
            text.note(
                "This waits for the mix. For the bagged trees, choose the learner Decision tree."
            )
        elif view == "forecast":
            show_forecast(analysis)
        elif view == "reasons":
            verdict.show_reasons(analysis)
        elif view == "predict":
            state, plain = predicting.companions(analysis), analysis.with_threshold(None)
            ruled, position = with_rule_and_class(analysis)
            predicting.show_file_predictions(ruled, state, plain, position, given.example)
        elif view == "why":
            analysis, state = with_rule(analysis), predicting.companions(analysis)
            why.show_why(analysis, state, predicting.predicted_rows(analysis, state), analysis)
        else:
            saved.show_downloads(with_rule(analysis), given)


if saved.is_model_chosen():
    st.title("What does your saved model predict?")
    saved.show_model()
else:
    show_table()
