import type { Schemas } from "../../api/types";
import { number } from "../../form/codecs";
import { GroupFaults } from "../../form/Field";
import { ParsedField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Disclosure } from "../../ui/Disclosure";

export function PagingFields({ paging }: { paging: Lens<Schemas["Paging"]> }) {
  return (
    <Disclosure title="Follow a list's pages" needed={Boolean(paging.value)}>
      <div className="columns">
        <TextField
          bind={paging.at("next")}
          label="Next page"
          code
          placeholder="link"
          hint="link for the Link header, or CEL that gives an address or a cursor, such as result.next."
        />
        <TextField
          bind={paging.at("parameter")}
          label="Cursor parameter"
          code
          hint="Where a cursor goes: in the query, or in a JSON body."
        />
      </div>
      <div className="columns">
        <TextField bind={paging.at("items")} label="The list" code placeholder="result" hint="Such as result.orders." />
        <ParsedField
          bind={paging.at("max_pages")}
          codec={number}
          label="Most pages in one call"
          placeholder="10"
          hint="The model is told when more is left."
        />
      </div>
      <GroupFaults of={paging} />
    </Disclosure>
  );
}
