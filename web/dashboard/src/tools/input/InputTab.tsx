import { IdentitySection } from "../context/IdentitySection";
import { type TypeFormProps, toolTypes } from "../toolTypes";
import { AuthSection } from "./AuthSection";
import { BindingSection } from "./BindingSection";
import { FixedInputs } from "./FixedInputs";
import { InputsSection } from "./InputsSection";

export function InputTab({ tool, stored, schema }: TypeFormProps & { schema: unknown }) {
  const { Form: TypeForm, readyMade } = toolTypes[stored.type ?? ""] ?? {};
  return (
    <>
      {!stored.version && <IdentitySection tool={tool} />}
      {TypeForm && <TypeForm tool={tool} stored={stored} />}
      {readyMade ? (
        <FixedInputs schema={schema} />
      ) : (
        <InputsSection
          description={`What the agent fills in.${stored.type === "http" ? " Each placeholder in the request becomes one as you type." : ""}`}
          declared={tool.at("input_schema")}
          output={tool.at("output_schema")}
          http={tool.value?.http && tool.at("http")}
          schema={schema}
        />
      )}
      {!stored.event && !readyMade && <AuthSection auth={tool.at("auth")} storedType={stored.auth?.type} />}
      {stored.version && <BindingSection tool={stored.name} />}
    </>
  );
}
