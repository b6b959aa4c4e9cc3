import { KeyRound } from "lucide-react";
import { useState } from "react";
import { api, body, named } from "../api/client";
import type { App, Schemas } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Radios } from "../form/choices";
import { words } from "../form/codecs";
import { ParsedField, SecretField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { ShownOnce } from "../settings/ShownOnce";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Opener } from "../ui/Dialog";
import { Section } from "../ui/Page";

type Identity = Schemas["Identity"];

function signingSample({ algorithms, issuer, audience }: Identity = {}) {
  const options = Object.entries({ algorithm: algorithms?.[0] ?? "HS256", expiresIn: "1h", issuer, audience })
    .filter(([, value]) => value)
    .map(([option, value]) => `${option}: ${JSON.stringify(value)}`);
  return `import jwt from "jsonwebtoken";

const token = jwt.sign(
  { sub: user.id, email: user.email },
  process.env.TOOLCRIB_APP_SECRET,
  { ${options.join(", ")} },
);`;
}

export function AppIdentity({ app, name, dirty }: { app: Lens<App>; name: string; dirty: boolean }) {
  const [identity, cleared] = [app.at("identity"), app.at("clear_secrets")];
  const [choseKeys, setChoseKeys] = useState(Boolean(identity.value?.jwks_url));
  const byKeys = choseKeys || Boolean(identity.value?.jwks_url);
  function choose(way: "secret" | "jwks") {
    setChoseKeys(way === "jwks");
    for (const field of ["secret", "jwks_url", "algorithms"] as const) identity.at(field).set(undefined);
    cleared.set(undefined);
  }
  return (
    <>
      <Section
        title="Signed-in users"
        description={
          <>
            The page passes a JWT with <code>sub</code> and <code>exp</code>. Its claims fill{" "}
            <code>{"{{auth.…}}"}</code>, and its <code>tool_token</code> goes to the tools that use the end user's
            token.
          </>
        }
      >
        <Radios
          label="Verify tokens with"
          options={{ secret: "A shared secret", jwks: "A JWKS address" }}
          value={byKeys ? "jwks" : "secret"}
          onChange={choose}
        />
        {byKeys ? (
          <TextField
            bind={identity.at("jwks_url")}
            label="JWKS URL"
            code
            placeholder="https://login.example.com/.well-known/jwks.json"
            hint="It needs an issuer and an audience too."
          />
        ) : (
          <SecretField
            bind={identity.at("secret")}
            stored={false}
            cleared={cleared}
            label="Shared secret"
            hint="Optional, in place of the app secret. Left empty, one that was saved before is kept."
          />
        )}
        <div className="columns narrow">
          <TextField bind={identity.at("issuer")} label="Issuer" code />
          <TextField bind={identity.at("audience")} label="Audience" code />
          <ParsedField
            bind={identity.at("algorithms")}
            codec={words}
            label="Algorithms"
            code
            placeholder={byKeys ? "RS256 ES256" : "HS256"}
          />
        </div>
        {!byKeys && <Code label="On your server" text={signingSample(identity.value)} />}
        <Code label="In the page" text={"Toolcrib.identify(token);\n\n// On signing out\nToolcrib.identify(null);"} />
      </Section>
      <AppSecret name={name} dirty={dirty} />
    </>
  );
}

function AppSecret({ name, dirty }: { name: string; dirty: boolean }) {
  const [secret, setSecret] = useState<string>();
  const rotate = async () => setSecret((await body(api.POST("/api/v1/apps/{name}/secret", named(name)))).secret);
  return (
    <Section
      title="App secret"
      description="Your server signs tokens and answers events with it. A new app has none until you rotate it."
    >
      <div className="row">
        <Opener
          button={(open) => (
            <Button icon={KeyRound} disabled={dirty} onClick={open}>
              Rotate secret
            </Button>
          )}
        >
          {(close) => (
            <Confirm title="Rotate the secret?" action="Rotate" onConfirm={rotate} onClose={close}>
              <p>The old secret stops working at once, and so do the tokens that it signed.</p>
            </Confirm>
          )}
        </Opener>
        {dirty && <span className="hint">Save your changes first.</span>}
      </div>
      {secret && (
        <ShownOnce title="App secret" secret={secret} onClose={() => setSecret(undefined)}>
          Keep it on your server, never in a page.
        </ShownOnce>
      )}
    </Section>
  );
}
