"""A FastMCP server with something of everything, as its users write one."""

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
from pydantic import BaseModel

mcp = FastMCP("shop", instructions="Look an order up before you quote it.")


class Order(BaseModel):
    id: int
    items: list[str]
    note: str | None = None


@mcp.tool(title="Find an order", tags={"orders"})
def find_order(id: int) -> Order:
    """Finds an order by its number."""
    if id < 0:
        raise ToolError("There is no such order.")
    return Order(id=id, items=["tea", "é"])


@mcp.tool
def add(a: int, b: float = 0.5) -> float:
    """Adds two numbers."""
    return a + b


@mcp.tool
def logo() -> Image:
    """Shows the logo."""
    return Image(data=b"\x89PNG\r\n", format="png")


@mcp.tool
async def restock(ctx: Context) -> list[str]:
    """Reports as it works."""
    await ctx.warning("The shelf is empty")
    await ctx.report_progress(1, 2, "Half way")
    return ["tea", "milk"]


@mcp.resource("shop://hours", mime_type="text/markdown")
def hours() -> str:
    """When the shop is open."""
    return "# 9 to 5"


@mcp.resource("shop://orders/{id}", mime_type="application/octet-stream")
def receipt(id: int) -> bytes:
    """An order's receipt."""
    return bytes([id, 0, 255])


@mcp.prompt
def apologise(customer: str, tone: str = "warm") -> str:
    """Writes an apology."""
    return f"Apologise to {customer} in a {tone} tone."


# The banner would look for a newer release.
mcp.run(show_banner=False)
