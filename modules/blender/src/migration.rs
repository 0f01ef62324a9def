//! What replaced a call of another Blender version. A near name cannot tell that.

use std::ops::Range;

use libremodular_sdk::ScriptError;

/// Major and minor as one number: 4.2 is 402.
type Versions = Range<u32>;

const ALL: Versions = 0..u32::MAX;

const fn since(version: u32) -> Versions {
    version..u32::MAX
}

/// Where it applies, the pieces that the traceback must all hold, and the advice.
#[rustfmt::skip]
const CHANGES: &[(Versions, &[&str], &str)] = &[
    (ALL, &["'Object'", "attribute 'select'"], "Since 2.80 use `obj.select_set(True)` and `obj.select_get()`."),
    (ALL, &["'Object'", "attribute 'hide'"], "Since 2.80 use `obj.hide_set(True)`, `hide_viewport` or `hide_render`."),
    (ALL, &["scene.objects.link(", "AttributeError"], "Since 2.80 objects are linked to collections: `bpy.context.collection.objects.link(obj)`."),
    (ALL, &["scene.objects.active", "AttributeError"], "Since 2.80 use `bpy.context.view_layer.objects.active`."),
    (ALL, &["attribute 'lamps'"], "Since 2.80 lamps are lights: `bpy.data.lights`."),
    (ALL, &["object.lamp_add\""], "Since 2.80 use `bpy.ops.object.light_add`."),
    (ALL, &["'BlendData'", "attribute 'groups'"], "Since 2.80 groups are `bpy.data.collections`."),
    (ALL, &["attribute 'user_preferences'"], "Since 2.80 use `bpy.context.preferences`."),
    (ALL, &["attribute 'cursor_location'"], "Since 2.80 use `scene.cursor.location`."),
    (ALL, &["'Scene'", "attribute 'update'"], "Since 2.80 use `bpy.context.view_layer.update()`."),
    (ALL, &["attribute 'uv_textures'"], "Since 2.80 use `mesh.uv_layers`."),
    (ALL, &["Element-wise multiplication"], "Since 2.80 matrices and vectors are multiplied with `@`."),
    (ALL, &["diffuse_color", "4 items"], "Since 2.80 `diffuse_color` has an alpha: give four numbers."),
    (ALL, &["\"BLENDER_RENDER\" not found"], "Blender Internal went in 2.80: use `CYCLES`."),
    (ALL, &["cube_add", "\"radius\" unrecognized"], "Since 2.80 give `size`, which is twice the radius."),
    (ALL, &["\"apply_as\" unrecognized"], "Since 2.90 `modifier_apply` takes no `apply_as`: leave it out."),
    (ALL, &["attribute 'tile_x'"], "Since 3.0 tiles are `scene.cycles.tile_size`, and rarely needed."),
    (ALL, &["OpenImageDenois"], "This build has no denoiser: set `scene.cycles.use_denoising = False`."),
    (0..400, &["key \"", " Weight\" not found"], "Before 4.0 the Principled inputs are `Subsurface`, `Transmission`, `Clearcoat` and `Sheen`."),
    (0..400, &["key \"Emission Color\" not found"], "Before 4.0 that input is `Emission`."),
    (since(400), &["key \"Specular\" not found"], "Since 4.0 that input is `Specular IOR Level`."),
    (since(400), &["key \"Clearcoat"], "Since 4.0 those inputs are `Coat Weight` and `Coat Roughness`."),
    (since(400), &["1-2 args execution context"], "Since 4.0 pass a context with `with bpy.context.temp_override(...)`."),
    (since(400), &["port_scene.obj\""], "Since 4.0 use `bpy.ops.wm.obj_import` and `bpy.ops.wm.obj_export`."),
    (since(401), &["attribute 'use_auto_smooth'"], "Since 4.1 use `bpy.ops.object.shade_smooth_by_angle()`."),
    (since(402), &["port_mesh.stl\""], "Since 4.2 use `bpy.ops.wm.stl_import` and `bpy.ops.wm.stl_export`."),
    (since(402), &["attribute 'use_bloom'"], "Since 4.2 bloom is the compositor's Glare node."),
    (402..500, &["\"BLENDER_EEVEE\" not found"], "From 4.2 to 4.5 Eevee is `BLENDER_EEVEE_NEXT`."),
    (since(500), &["\"BLENDER_EEVEE_NEXT\" not found"], "Since 5.0 Eevee is `BLENDER_EEVEE` again."),
    (since(500), &["'Scene'", "attribute 'node_tree'"], "Since 5.0 set `scene.compositing_node_group` to a new `CompositorNodeTree` group."),
    (since(500), &["'Action'", "attribute 'fcurves'"], "Since 5.0 use `action.layers[0].strips[0].channelbags[0].fcurves`."),
    (since(500), &["'SequenceEditor'", "attribute 'sequences"], "Since 5.0 use `strips` and `strips_all`."),
    (since(500), &["file_format", "\" not found in ("], "Since 5.0 first set `image_settings.media_type` to `IMAGE`, `MULTI_LAYER_IMAGE` or `VIDEO`."),
];

pub fn advice(version: &str, error: &ScriptError) -> Option<&'static str> {
    let mut numbers = version.split('.').map(|part| part.parse::<u8>().ok());
    let version = u32::from(numbers.next()??) * 100 + u32::from(numbers.next()??);
    CHANGES
        .iter()
        .find(|(versions, pieces, _)| {
            versions.contains(&version)
                && pieces.iter().all(|piece| error.traceback.contains(piece))
        })
        .map(|(_, _, advice)| *advice)
}
