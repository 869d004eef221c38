"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st

from bagging_core.ui import faults, navigation, server


def main() -> None:
    navigation.show_current_page()


app = st.App(
    main,
    routes=server.ROUTES,
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=faults.show,
)
