import type { Auth } from "../api/types";
import { SelectField } from "../form/choices";
import { SecretField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Rows } from "../form/Rows";
import { Disclosure } from "../ui/Disclosure";

export interface Secrecy {
  auth: Lens<Auth>;
  stored: boolean;
  cleared?: Lens<string[]>;
}

/** What an API may want beside the main credential. */
export function AuthExtras({ auth, stored }: Secrecy) {
  const { type, also, certificate } = auth.value ?? {};
  return (
    <Disclosure title="More credentials" needed={Boolean(also || (certificate && type !== "certificate"))}>
      <Rows bind={auth.at("also")} noun="credential" blank={{}}>
        {(row) => (
          <div className="columns">
            <SelectField
              bind={row.at("in")}
              label="Sent in"
              options={{ header: "A header", query: "The query" }}
              fallback="header"
            />
            <TextField bind={row.at("name")} label="Sent as" code placeholder="X-Client-Id" />
            {row.value?.same ? (
              <p className="hint">It has the main credential's value.</p>
            ) : (
              <SecretField bind={row.at("value")} label="Secret value" stored={stored} />
            )}
          </div>
        )}
      </Rows>
      {type !== "certificate" && <CertificateFields auth={auth} stored={stored && Boolean(certificate)} />}
    </Disclosure>
  );
}

export function CertificateFields({ auth, ...secret }: Secrecy) {
  return (
    <div className="columns">
      <TextField bind={auth.at("certificate")} label="Client certificate" code rows={3} hint="As PEM." />
      <SecretField bind={auth.at("certificate_key")} label="Certificate key" rows={3} hint="As PEM." {...secret} />
    </div>
  );
}
