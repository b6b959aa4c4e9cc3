import { useQuery } from "@tanstack/react-query";
import { useSearch } from "@tanstack/react-router";
import type { Connection, Tool } from "../../api/types";
import { connectionsQuery } from "../../connections/connections";
import { SelectField } from "../../form/choices";
import { GroupFaults } from "../../form/Field";
import { TextField } from "../../form/inputs";
import { humanise } from "../../lib/format";
import { AddActionsButton, LinkStoreButton } from "../../shopify/LinkStore";
import { type Action, isCartAction, isStore, shopifyQuery } from "../../shopify/stores";
import { Section } from "../../ui/Page";
import { Notice } from "../../ui/states";
import type { TypeFormProps } from "../toolTypes";
import { AuthSection } from "./AuthSection";

export function ShopifyForm({ tool, stored }: TypeFormProps) {
  const { agent } = useSearch({ strict: false });
  const actions = useQuery(shopifyQuery).data?.actions ?? [];
  const stores =
    useQuery(connectionsQuery)
      .data?.map(({ connection }) => connection)
      .filter(isStore) ?? [];
  const draft = tool.value as Tool;
  const [shopify, auth] = [tool.at("shopify"), tool.at("auth")];
  const { action = "search_products", store } = draft.shopify ?? {};
  const ownCredential = draft.auth?.type && draft.auth.type !== "connection";

  // Each action has a safety level of its own, which the server fills in.
  const chooseAction = (action: Action) =>
    tool.set({
      ...draft,
      safety: undefined,
      ...(isCartAction(action) ? { shopify: { action }, auth: undefined } : { shopify: { action, store } }),
    });
  const chooseStore = (linked?: Connection) =>
    tool.set({
      ...draft,
      shopify: { action, store: linked?.hosts[0] },
      auth: linked && { type: "connection", name: linked.name },
    });

  return (
    <>
      <Section title="Shopify" description="One tool is one action.">
        <SelectField<Action>
          bind={shopify.at("action")}
          label="Action"
          options={Object.fromEntries(actions.map(({ action }) => [action, humanise(action)]))}
          hint={actions.find((offered) => offered.action === action)?.description}
          onChange={(chosen) => chosen && chooseAction(chosen)}
        />
        {isCartAction(action) ? (
          <Notice>
            The widget answers this on a Shopify storefront, with no code of yours. Elsewhere it is withheld.
          </Notice>
        ) : ownCredential ? (
          <TextField bind={shopify.at("store")} label="Store" code />
        ) : (
          <>
            <SelectField
              bind={auth.at("name")}
              label="Linked store"
              options={stores.map(({ name }) => name)}
              unset="Choose a store"
              onChange={(name) => chooseStore(stores.find((store) => store.name === name))}
            />
            <GroupFaults of={shopify.at("store")} />
            <div className="row wrap">
              <LinkStoreButton agent={agent} onLinked={chooseStore} />
              {!stored.version && draft.auth?.name && (
                <AddActionsButton store={draft.auth.name} agent={agent} label="Add all its actions instead" />
              )}
            </div>
          </>
        )}
      </Section>
      {ownCredential && <AuthSection auth={auth} storedType={stored.auth?.type} />}
    </>
  );
}
