import type { User } from "../api/types";
import { Disclosure } from "../ui/Disclosure";
import { jsonObject } from "./codecs";
import { ParsedField, TextField } from "./inputs";
import { type Lens, unparsedFaults } from "./lens";

/** The end user to act as in a test. `needed` opens it from the start. */
export function UserFields({ bind, needed }: { bind: Lens<User>; needed?: boolean }) {
  const wrong = bind.faults.length + unparsedFaults(bind.value).length > 0;
  const title = (
    <>
      Act as a user <span className="muted truncate">{bind.value?.id ?? "Anonymous"}</span>
    </>
  );
  return (
    <Disclosure title={title} open={needed} needed={wrong}>
      <div className="columns">
        <TextField bind={bind.at("id")} label="User ID" code placeholder="customer_42" />
        <TextField bind={bind.at("user_pool")} label="User pool" code placeholder="default" />
        <TextField bind={bind.at("tool_token")} label="Tool token" code type="password" autoComplete="new-password" />
      </div>
      <ParsedField
        bind={bind.at("claims")}
        codec={jsonObject}
        label="Claims"
        code
        rows={2}
        placeholder='{"plan": "pro"}'
      />
    </Disclosure>
  );
}
