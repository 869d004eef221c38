// A tab's session storage outlives a reload, and is neither in its link nor seen by other tabs.
export default function ({ data, setTriggerValue }) {
  let earlier = null;
  try {
    if (data.token) sessionStorage.setItem(data.name, data.token);
    else if (data.isLost) sessionStorage.removeItem(data.name);
    earlier = sessionStorage.getItem(data.name);
  } catch {
    // Where the browser blocks a site's storage, a reload starts afresh.
  }
  document.documentElement.toggleAttribute("data-has-visit", Boolean(earlier));
  if (earlier && !data.token) setTriggerValue("earlier", earlier);
}
