import type { Schemas } from "../../api/types";
import { CheckList } from "../../form/choices";
import { lines } from "../../form/codecs";
import { ParsedField, SecretField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Section } from "../../ui/Page";

const classes = {
  email: "Email",
  phone: "Phone",
  card: "Card",
  iban: "IBAN",
  ssn: "SSN",
  ip: "IP address",
  secret: "Secrets",
};

interface Props {
  output: Lens<Schemas["Narrowing"]>;
  stored?: Schemas["Narrowing"];
  plain?: boolean;
}

export function RedactionSection({ output, stored, plain }: Props) {
  const guardrail = output.at("guardrail");
  const check = guardrail.at("check");
  return (
    <>
      <Section
        plain={plain}
        title="Redaction"
        description="Masked in results and errors, before anything is stored or shown."
      >
        <CheckList label="Mask" options={classes} bind={output.at("redact")} />
        <ParsedField
          bind={output.at("redact_patterns")}
          codec={lines}
          label="Your own patterns"
          code
          rows={1}
          placeholder="EMP-\d{6}"
          hint="One regular expression on each line."
        />
      </Section>
      <Section plain={plain} title="Guardrail" description="Keeps a whole result from the model.">
        <ParsedField
          bind={guardrail.at("block")}
          codec={lines}
          label="Block results that match"
          code
          rows={1}
          placeholder="(?i)ignore previous instructions"
          hint="One regular expression on each line."
        />
        <TextField
          bind={check.at("url")}
          label="Checking service"
          code
          placeholder="https://guard.example.com/check"
          hint='Optional. A result passes only if the service answers {"allow": true}.'
        />
        {check.value && (
          <div className="columns">
            <SecretField bind={check.at("token")} label="Its bearer token" stored={Boolean(stored?.guardrail?.check)} />
            <TextField bind={check.at("timeout")} label="Its timeout" placeholder="5s" />
          </div>
        )}
      </Section>
    </>
  );
}
