const storageKey = "toolcrib.organisation";

/** The one that the page's address names, as a link in a message does. */
export const askedOrganisation = new URLSearchParams(location.search).get("organisation") ?? undefined;

// Read once, so that a switch in another tab cannot send this tab's edits to another organisation.
let current = askedOrganisation ?? localStorage.getItem(storageKey) ?? undefined;

export const currentOrganisation = () => current;

export function setOrganisation(name: string | undefined) {
  current = name;
  if (name) localStorage.setItem(storageKey, name);
  else localStorage.removeItem(storageKey);
}

/** Starts the app afresh in an organisation, so that nothing of the previous one stays on screen. */
export function enterOrganisation(name: string) {
  localStorage.setItem(storageKey, name);
  location.assign("/");
}
