"""Words for `api`. A running Krita has signatures, but no documentation."""

_AREA = "x, y, w and h are in pixels of the image."

NOTES = {
    "Krita.activeDocument": "The current image, or None.",
    "Krita.createDocument": 'Make a new image, as in (w, h, name, "RGBA", "U8", "", 72.0).',
    "Krita.openDocument": "Open or load an image file. `document` on a script does that too.",
    "Krita.profiles": "The ICC colour profiles for a colour model and depth.",
    "Document.createCloneLayer": "Make a live copy of a layer; add it with addChildNode.",
    "Document.createFileLayer": 'Link or import a picture file; scaling is "None" or "ImageToSize".',
    "Document.createFillLayer": 'Fill with a generator, such as "color" or "pattern".',
    "Document.createFilterLayer": "Make an adjustment layer, which filters all that is below it.",
    "Document.createFilterMask": "Make a filter that leaves a layer's pixels as they are.",
    "Document.createGroupLayer": "Make a new group or folder; add it with addChildNode.",
    "Document.createNode": 'Make a new layer, of type "paintlayer"; add it with addChildNode.',
    "Document.createVectorLayer": "Make a layer for shapes and text; add it with addChildNode.",
    "Document.exportImage": (
        "Write or save a copy as PNG, JPEG (JPG), TIFF, WebP, PSD or KRA, by the name's ending. "
        'The InfoObject holds options, such as "quality" (JPEG) and "forceSRGB" (PNG). No PDF.'
    ),
    "Document.flatten": "Merge all layers into one.",
    "Document.nodeByName": "Find a layer by its name, or None.",
    "Document.pixelData": f"Read the composite's pixels. {_AREA}",
    "Document.projection": f"The composite as a QImage in sRGB. {_AREA}",
    "Document.resizeImage": "Change the canvas size, without scaling the pixels.",
    "Document.rotateImage": "Turn the whole image clockwise, by radians.",
    "Document.save": "Write the document to its own file.",
    "Document.saveAs": "Write the document to another file, in the format of its ending.",
    "Document.scaleImage": 'Resize or resample the image; a strategy is "Bicubic" or "Lanczos3".',
    "Document.setColorProfile": "Assign an ICC colour profile, without converting the pixels.",
    "Document.setColorSpace": "Convert to another colour model, bit depth and ICC profile.",
    "Document.setCurrentTime": "Go to a frame of the animation.",
    "Document.setFullClipRangeEndTime": "Set the last frame of the animation.",
    "Document.setFullClipRangeStartTime": "Set the first frame of the animation.",
    "Document.setResolution": "Set the pixels per inch (DPI, PPI).",
    "Document.setSelection": "Select an area; None deselects.",
    "Document.topLevelNodes": "List the layers, from the bottom up.",
    "Filter.apply": f"Run the filter on a layer's pixels. {_AREA}",
    "InfoObject": "Options for an export, a filter or a fill layer.",
    "Node.addChildNode": "Add or insert a layer above another; with None, on top.",
    "Node.bounds": "The bounding box of the layer's pixels.",
    "Node.duplicate": "Copy a layer; add the copy with addChildNode.",
    "Node.move": "Set the layer's offset, in pixels.",
    "Node.pixelData": f"Read the layer's pixels: for 8-bit RGBA, as BGRA bytes. {_AREA}",
    "Node.remove": "Delete the layer.",
    "Node.rotateNode": "Turn the layer clockwise, by radians.",
    "Node.save": "Export the layer alone to a file.",
    "Node.scaleNode": 'Resize the layer; a strategy is "Bicubic" or "Lanczos3".',
    "Node.setBlendingMode": 'Such as "normal", "multiply", "screen", "overlay", "add" or "erase".',
    "Node.setName": "Rename the layer.",
    "Node.setOpacity": "From 0, transparent, to 255.",
    "Node.setPixelData": (
        "Paint, fill or draw lines, shapes and text: use QPainter on an ARGB32 QImage, and give "
        f"its bytes here. {_AREA}"
    ),
    "Node.setVisible": "Show or hide the layer.",
    "Selection": "A new, empty selection, for Document.setSelection.",
    "Selection.select": "Select a rectangle; a value of 255 selects it fully.",
    "VectorLayer.addShapesFromSvg": "Add text or shapes. Before Krita 5.2 it needs a window.",
}

#: For the filters whose names do not say it.
FILTER_NOTES = {
    "asc-cdl": "Colour grading by slope, offset and power.",
    "autocontrast": "Auto contrast.",
    "colorbalance": "Color balance.",
    "colortoalpha": "Color to alpha: makes a background colour transparent.",
    "crosschannel": "Cross-channel curves.",
    "desaturate": "Black and white, greyscale or grayscale.",
    "gaussianhighpass": "High pass.",
    "gaussiannoisereducer": "Reduce noise, denoise.",
    "gradientmap": "Gradient map.",
    "hsvadjustment": "Adjust hue, saturation and brightness or lightness.",
    "levels": "Adjust brightness, contrast and gamma.",
    "oilpaint": "Oil paint.",
    "perchannel": "Colour adjustment curves.",
    "pixelize": "Pixelate, mosaic.",
    "roundcorners": "Round corners.",
    "unsharp": "Sharpen with an unsharp mask.",
    "waveletnoisereducer": "Reduce noise, denoise.",
}
