import type { Auth } from "../../api/types";
import { AuthFields } from "../../connections/AuthFields";
import type { Lens } from "../../form/lens";
import { Section } from "../../ui/Page";
import { authTypes } from "../vocabulary";

export function AuthSection({ auth, storedType }: { auth: Lens<Auth>; storedType: Auth["type"] }) {
  return (
    <Section title="Authentication" description="Secrets are stored encrypted. No result, log or export shows them.">
      <AuthFields auth={auth} types={authTypes} storedType={storedType} />
    </Section>
  );
}
