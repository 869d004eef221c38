// A tab's session storage outlives a reload, and is neither in its link nor seen by other tabs.
export default function ({ data, setTriggerValue }) {
  if (data.token) sessionStorage.setItem(data.name, data.token);
  else if (data.isLost) sessionStorage.removeItem(data.name);
  const earlier = sessionStorage.getItem(data.name);
  document.documentElement.toggleAttribute("data-has-visit", Boolean(earlier));
  if (earlier && !data.token) setTriggerValue("earlier", earlier);
}
