// Replaces the address instead of adding to the history, so that Back leaves the page in one step.
export default function ({ data }) {
  const section = document.getElementById(location.hash.slice(1));
  history.replaceState(history.state, "", location.pathname + (data.query && `?${data.query}`));
  // Only now is the page long enough to bring the section of a link to the top.
  section?.scrollIntoView();
}
