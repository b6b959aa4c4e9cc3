import { useState } from "react";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { SecretField } from "./inputs";
import type { Lens } from "./lens";

/** A webhook's secret, typed or generated. */
export function SigningSecret({ bind, stored }: { bind: Lens<string>; stored: boolean }) {
  const [generated, setGenerated] = useState<string>();
  function generate() {
    const secret = `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
    setGenerated(secret);
    bind.set(secret);
  }
  return (
    <div className="stack tight">
      <SecretField
        bind={bind}
        stored={stored}
        label="Signing secret"
        hint="Give the receiver the same one. It cannot be read back once saved."
      />
      {generated && generated === bind.value ? (
        <Code label="Generated secret" text={generated} />
      ) : (
        <div>
          <Button small onClick={generate}>
            Generate a secret
          </Button>
        </div>
      )}
    </div>
  );
}
