# libreoffice-impress: one slide for each picture, as PDF.
from com.sun.star.awt import Size
from com.sun.star.beans import PropertyValue

BLANK = 20
for index, name in enumerate(["cover", "figure"]):
    slide = doc.DrawPages.insertNewByIndex(index - 1) if index else doc.DrawPages[0]
    slide.Layout = BLANK
    picture = doc.createInstance("com.sun.star.drawing.GraphicObjectShape")
    slide.add(picture)
    picture.GraphicURL = uno.systemPathToFileUrl(f"{SHARED}/{name}.png")
    picture.Size = Size(slide.Width, slide.Height)

title = doc.createInstance("com.sun.star.drawing.TextShape")
slide.add(title)
title.Size = Size(7500, 2500)
title.TextLeftDistance, title.TextUpperDistance = 1400, 1000
title.String = "Hours of\ndaylight"
title.CharFontName, title.CharHeight, title.CharColor = "DejaVu Sans", 26, 0x2B2D4A

export = PropertyValue(Name="FilterName", Value="impress_pdf_Export")
doc.storeToURL(uno.systemPathToFileUrl(SHARED + "/deck.pdf"), (export,))
result = doc.DrawPages.Count
