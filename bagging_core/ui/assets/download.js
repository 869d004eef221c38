// Presses the button of a file that is now written, once for each time that it was asked for.
export default function ({ data: token }) {
  const started = (window.startedDownloads ??= new Set());
  // Streamlit loads the button's own script on first use, so the button may come later.
  const timer = setInterval(() => {
    const button = document.querySelector(`.st-key-download-${token} button:enabled`);
    if (!button) return;
    clearInterval(timer);
    if (!started.has(token)) button.click();
    started.add(token);
  }, 30);
  return () => clearInterval(timer);
}
