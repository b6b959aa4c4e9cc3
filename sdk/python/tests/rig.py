"""The server and its peer, which `go test ./e2e -run Python` starts."""

import os
import uuid
from decimal import Decimal

import httpx

from toolcrib import Context, Declined, Functions, Toolcrib

PEER = os.environ["PEER"]
staff = Toolcrib(api_key=os.environ["STAFF_KEY"])
functions = Functions("crm")
ran = []


@functions.tool
def lookup(n: int) -> dict:
    """Finds an order."""
    if n == 404:
        raise Declined("no such order")
    if n == 500:
        raise RuntimeError("a password")
    return {"blocked": n == 13}


@functions.tool
async def double(n: Decimal) -> Decimal:
    return n * 2


@functions.tool
def pay(context: Context) -> str:
    ran.append(context.call_id)
    return f"paid for {context.user_id}"


class User:
    def __init__(self, name=None):
        self.id = name or uuid.uuid4().hex

    def session(self, agent="a", client=None, **more):
        return (client or Toolcrib()).session(agent, user={"id": self.id}, conversation="c1", **more)

    @property
    def sent(self):
        return httpx.get(f"{PEER}/sent/{self.id}").json()

    @property
    def calls(self):
        return admin("GET", f"/calls?user={self.id}")["items"]


def admin(method, path, **more):
    headers = {"Authorization": f"Bearer {os.environ['STAFF_KEY']}"}
    url = f"{os.environ['TOOLCRIB_URL']}/api/v1{path}"
    return httpx.request(method, url, headers=headers, **more).raise_for_status().json()


def restart_server():
    httpx.post(f"{PEER}/restart", timeout=60).raise_for_status()
