"""UNO's type library has no prose. These words lead from what people ask for to its names."""

from __future__ import annotations

#: For a word in a name.
SYNONYMS = {
    "insert": "add new create",
    "append": "add",
    "remove": "delete",
    "store": "save export",
    "load": "open",
    "char": "character font text",
    "para": "paragraph",
    "weight": "bold",
    "posture": "italic",
    "height": "size",
    "adjust": "alignment align center",
    "justify": "alignment align center",
    "color": "colour",
    "back": "background",
    "annotation": "comment",
    "redline": "tracked change",
    "record": "track",
    "graphic": "image picture",
    "draw": "slide",
    "notes": "speaker",
    "search": "find",
    "replace": "find",
    "optimal": "autofit fit",
    "pilot": "pivot table",
    "landscape": "orientation",
    "url": "link file",
}

#: For the usual tasks whose names nobody would guess.
NOTES = {
    "ParagraphProperties.BreakType": "To add or insert a page break, set PAGE_BEFORE.",
    "ParagraphProperties.PageDescName": "Starts a new page with that page style, as a section does.",
    "CharacterProperties.CharWeight": "Bold is 150.",
    "CharacterProperties.CharHeight": "The font size, in points.",
    "PageProperties.HeaderText": 'Of a style in doc.StyleFamilies["PageStyles"]. Set HeaderIsOn.',
    "PageProperties.FooterText": 'Of a style in doc.StyleFamilies["PageStyles"]. Set FooterIsOn.',
    "XText.insertTextContent": (
        "To insert or add a table, image, picture, comment, field or footnote that "
        "doc.createInstance(service) made."
    ),
    "com.sun.star.text.TextTable": (
        "To insert or add one: doc.createInstance, initialize(rows, columns), insertTextContent."
    ),
    "com.sun.star.text.TextGraphicObject": (
        "To insert or add an image: doc.createInstance, set Graphic, insertTextContent."
    ),
    "com.sun.star.text.textfield.Annotation": (
        "To insert or add a comment: doc.createInstance, set Content, insertTextContent."
    ),
    "com.sun.star.text.ContentIndex": (
        "To insert or add a table of contents: doc.createInstance, set CreateFromOutline, "
        "insertTextContent, update()."
    ),
    "XGraphicProvider.queryGraphic": "Loads an image or picture from the option URL, to insert it.",
    "XReplaceable.replaceAll": "Find and replace text; see createReplaceDescriptor.",
    "XStorable.storeToURL": "To export, or save a copy as PDF or any format. Takes FilterName.",
    "XTableCharts.addNewByName": "Of sheet.Charts.",
    "XDataPilotTables.insertNewByName": "Of sheet.DataPilotTables.",
    "XSortable.sort": "Sorts a range of cells or rows by the option SortFields.",
    "XMergeable.merge": "Merges the cells of a range.",
    "XViewFreezable.freezeAtPosition": "Freezes panes, on doc.CurrentController.",
    "XDrawPages.insertNewByIndex": "Of doc.DrawPages. The new slide comes after that index.",
    "XPresentationPage.getNotesPage": "The speaker notes are the String of its NotesShape.",
}
