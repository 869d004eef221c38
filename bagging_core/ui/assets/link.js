// Replaces the address instead of adding to the history, so that Back leaves the page in one step.
export default function ({ data }) {
  history.replaceState(history.state, "", location.pathname + (data.query && `?${data.query}`));
}
