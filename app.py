"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st

from bagging_core.ui import navigation, server


def main() -> None:
    navigation.show_current_page()


app = st.App(main, routes=server.ROUTES, lifespan=server.lifespan)
