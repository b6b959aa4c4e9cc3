import { api, body } from "../api/client";

const returnKey = "toolcrib.return";

/** Leaves for the provider, and so never settles unless it fails. */
export async function beginSso(provider: string, organisation?: string) {
  const { url } = await body(api.POST("/api/v1/sso", { body: { provider, organisation } }));
  const { pathname, search } = location;
  sessionStorage.setItem(returnKey, pathname === "/join" ? "/" : pathname + search);
  await new Promise(() => location.assign(url));
}

/** The page at which this tab's single sign-on began. */
export const returnAddress = () => location.origin + (sessionStorage.getItem(returnKey) ?? "/");
