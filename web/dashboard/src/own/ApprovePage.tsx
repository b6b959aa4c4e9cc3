import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { Doorway } from "../access/Doorway";
import { Gate } from "../access/Gate";
import { SignedInAs } from "../access/SignOut";
import { useCan } from "../access/session";
import { hasStatus } from "../api/client";
import { approvalQuery } from "../api/queries";
import { ApprovalCard } from "../operate/ApprovalCard";
import { Loaded, Notice } from "../ui/states";

/** One approval, for whoever follows the link in a chat or a message. */
export const ApprovePage = () => (
  <Gate>
    <Approve />
  </Gate>
);

function Approve() {
  const { id } = useParams({ from: "/approve/$id" });
  const usesAgents = useCan("self");
  const query = useQuery({
    ...approvalQuery(id),
    refetchInterval: ({ state }) => state.data?.status === "pending" && 2000,
  });
  const status = query.data?.status ?? "pending";
  return (
    <Doorway title={status === "pending" ? "Approve this call?" : `This call was ${outcomes[status]}`} wide>
      {hasStatus(query.error, 404) ? (
        <Notice tone="amber">This approval is not yours to decide. Check who you are signed in as.</Notice>
      ) : (
        <Loaded query={query}>
          {(approval) => <ApprovalCard approval={approval} asked={usesAgents} over={status !== "pending"} whole />}
        </Loaded>
      )}
      <p className="row centred">
        <Link to="/approvals">See what else is waiting</Link>
      </p>
      <SignedInAs />
    </Doorway>
  );
}

const outcomes = { approved: "approved", denied: "denied", expired: "not approved in time", cancelled: "cancelled" };
