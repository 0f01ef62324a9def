"""What Krita's methods do to a document. One that is not named here may change all of it."""

from __future__ import annotations

NODE_CLASSES = (
    "Node CloneLayer ColorizeMask FileLayer FillLayer FilterLayer FilterMask GroupLayer "
    "SelectionMask TransformMask TransparencyMask VectorLayer"
).split()
#: Their objects may be a live part of a document, and cannot say of which.
PART_CLASSES = "Channel Filter GroupShape InfoObject Selection Shape".split()

GETTERS = frozenset(
    "absoluteTransformation activeDocument activeNode alphaLocked animated animationLength "
    "annotation annotationDescription annotationTypes backgroundColor batchmode blendingMode "
    "boundingBox bounds channelSize childNodes collapsed colorDepth colorLabel colorModel "
    "colorProfile currentTime documentInfo documents fileName filters finalAffineTransform "
    "findChildNodes framesPerSecond fullClipRangeEndTime fullClipRangeStartTime generatorName "
    "geometryProtected guidesLocked guidesVisible hasExtents hasKeyframeAtTime height "
    "horizontalGuides icon index inheritAlpha instance isPinnedToTimeline isSelected "
    "layerStyleToAsl locked modified name nodeByName nodeByUniqueID opacity parentNode "
    "passThroughMode path pixelData pixelDataAtTime playBackEndTime playBackStartTime position "
    "projection projectionPixelData properties property resolution rootNode scalingFilter "
    "scalingMethod selectable sourceNode thumbnail toSvg toXML topLevelNodes transformation type "
    "uniqueId version verticalGuides visible width x xOffset xRes y yOffset yRes zIndex".split()
)
#: Getters that hand out parts.
PART_GETTERS = frozenset(
    "channels children configuration filter filterConfig parentShape selection shapeAtPosition "
    "shapes shapesInRect".split()
)
#: More than getters, but the document's content stays as it is.
HARMLESS = frozenset(
    "clone close duplicate exportImage lock refreshProjection setActiveNode setBatchmode "
    "setModified tryBarrierLock unlock waitForDone".split()
)
#: Changes that do not show in the picture.
INVISIBLE = frozenset(
    "removeAnnotation save saveAs setAlphaLocked setAnnotation setCollapsed setColorLabel "
    "setDocumentInfo setFileName setFramesPerSecond setGuidesLocked setGuidesVisible "
    "setHorizontalGuides setLocked setName setPinnedToTimeline setVerticalGuides".split()
)
