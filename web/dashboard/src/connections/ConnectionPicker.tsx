import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import type { Auth } from "../api/types";
import { SelectField, SwitchField } from "../form/choices";
import type { Lens } from "../form/lens";
import { ErrorNotice } from "../ui/states";
import { connectionsQuery, isUsable } from "./connections";

export const EndUserSwitch = ({ auth }: { auth: Lens<Auth> }) => (
  <SwitchField
    bind={auth.at("end_user")}
    label="Use end user's connection at runtime for this tool"
    hint="Each user is asked to connect their own account. The shared credentials are never used."
  />
);

/** Offers the connections that a tool could call with now. */
export function ConnectionPicker({ auth }: { auth: Lens<Auth> }) {
  const { data, error } = useQuery(connectionsQuery);
  const { name, end_user } = auth.value ?? {};
  const offered = data?.filter((entry) => isUsable(entry, end_user)).map(({ connection }) => connection.name) ?? [];
  const unusable = data && name && !offered.includes(name);
  return (
    <>
      <SelectField
        bind={auth.at("name")}
        label="Connection"
        options={offered}
        unset="Choose a connection"
        hint={
          <>
            {unusable && (end_user ? "End users cannot connect to this one. " : "This one needs authentication. ")}
            Add or reconnect one under <Link to="/connections">Connections</Link>.
          </>
        }
      />
      <EndUserSwitch auth={auth} />
      <ErrorNotice error={error} />
    </>
  );
}
