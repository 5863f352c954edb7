// Streamlit can only add to the history, and a default that is filled in must not cost a press of Back.
export default function ({ data, setTriggerValue }) {
  const address = new URL(location.href);
  address.search = data.query;
  history.replaceState(history.state, "", address);
  const onClick = (event) => {
    const link = event.target.closest?.('[data-testid="stSidebarNavLink"]');
    if (data.menu && link && new URL(link.href).pathname === location.pathname) setTriggerValue("menu", true);
  };
  document.addEventListener("click", onClick);
  return () => document.removeEventListener("click", onClick);
}
