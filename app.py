"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st

from bagging_core.ui import navigation
from bagging_core.ui.server import startup


def main() -> None:
    navigation.show_current_page()


app = st.App(
    main,
    routes=startup.ROUTES,
    middleware=startup.MIDDLEWARE,
    lifespan=startup.lifespan,
    on_script_error=startup.show_error,
)
