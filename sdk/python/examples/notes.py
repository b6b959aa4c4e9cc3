"""The examples' functions. Run this file, and a worker serves them to every other caller."""

from toolcrib import Context, Declined, Functions, Toolcrib

functions = Functions("notes")
notes = {"ann": {"milk": "Buy milk", "dentist": "Tuesday at nine"}}


@functions.tool
def list_notes(context: Context) -> dict[str, str]:
    """Lists the user's notes by title."""
    return notes.get(context.user_id or "", {})


@functions.tool
def delete_note(title: str, context: Context) -> str:
    """Deletes one of the user's notes."""
    if list_notes(context).pop(title, None) is None:
        raise Declined("there is no such note")
    return f"Deleted {title}"


if __name__ == "__main__":
    Toolcrib().serve(functions)
