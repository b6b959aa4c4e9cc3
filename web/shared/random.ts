/** A name that nobody can guess. crypto.randomUUID is missing from pages that are served without HTTPS. */
export const randomName = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(5)), (n) => n.toString(36).padStart(7, "0")).join("");
