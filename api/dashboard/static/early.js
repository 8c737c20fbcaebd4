// What must happen before the page is drawn.
{
  const root = document.documentElement;
  if (location.hash.startsWith("#key=")) {
    // Any site can link here with a key of its own. The real one starts with this session's name.
    const key = location.hash.slice("#key=".length);
    const session = root.dataset.session;
    if (session && key.startsWith(`${session}.`)) localStorage.setItem("key", key);
    history.replaceState(null, "", location.pathname + location.search);
  }
  root.dataset.theme = localStorage.getItem("theme") ?? "";
}
