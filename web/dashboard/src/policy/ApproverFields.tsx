import { groupsQuery, useNames } from "../api/queries";
import type { Schemas } from "../api/types";
import { SelectField } from "../form/choices";
import { number } from "../form/codecs";
import { GroupFaults } from "../form/Field";
import { ParsedField } from "../form/inputs";
import type { Lens } from "../form/lens";

interface Props {
  bind: Lens<Schemas["Approvers"]>;
  /** Staff are asked. Otherwise the fields show only if there is something to clear. */
  asked: boolean;
  unset?: string;
}

export const ApproverFields = (props: Props) => (props.asked || props.bind.value) && <Fields {...props} />;

const Fields = ({ bind, unset = "As the tool says" }: Props) => (
  <>
    <div className="columns">
      <SelectField bind={bind.at("group")} label="Approvers' group" unset={unset} options={useNames(groupsQuery)} />
      <ParsedField bind={bind.at("count")} codec={number} label="People needed" placeholder="1" />
    </div>
    <GroupFaults of={bind} />
  </>
);
