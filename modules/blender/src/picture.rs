//! The truest picture that this Blender can give: its viewport, else Workbench, else Cycles.

use libremodular_sdk::{Failure, Picture, Result, Socket, json};

const MAX_SIDE: u32 = 2048;
/// Cycles' time grows with the pixels, and a preview must fit in a call's deadline.
const MAX_CYCLES_SIDE: u32 = 1024;

const SOLID: &str = "The viewport's solid shading shows each material's `diffuse_color`, \
    not the colour of its shader.";
const WORKBENCH: &str = "The picture is a Workbench preview: shapes and base colours, \
    without the scene's lights and textures.";
const CYCLES: &str = "The picture is a Cycles preview with few samples, so it is grainy.";
const NO_DRIVER: &str = "A quicker preview needs EGL (on Debian: libegl1, libgl1-mesa-dri); \
    without it a Workbench or Eevee render ends Blender.";
const NO_CAMERA: &str = "The scene has no camera, so the picture frames all its objects.";

pub fn best(bridge: &Socket, max_size: u32) -> Result<Picture> {
    let mut warnings = Vec::new();
    if let Some(picture) = or_next(viewport(bridge), "viewport", &mut warnings)? {
        return Ok(picture);
    }
    let gpu = or_next(gpu_works(bridge), "graphics check", &mut warnings)?;
    let mut picture = None;
    if gpu == Some(true) {
        let drawn = render(bridge, "workbench", max_size.min(MAX_SIDE), WORKBENCH);
        picture = or_next(drawn.map(Some), "Workbench preview", &mut warnings)?;
    }
    let mut picture = match picture {
        Some(picture) => picture,
        None => render(bridge, "cycles", max_size.min(MAX_CYCLES_SIDE), CYCLES)?,
    };
    picture.warnings.extend(warnings);
    if gpu == Some(false) {
        picture.warnings.push(NO_DRIVER.into());
    }
    Ok(picture)
}

/// Only a step that went wrong leads to the next: a busy or absent Blender would fail them all.
fn or_next<T>(
    step: Result<Option<T>>,
    name: &str,
    warnings: &mut Vec<String>,
) -> Result<Option<T>> {
    match step {
        Err(Failure::Failed(cause)) => {
            warnings.push(format!("The {name} failed: {cause}"));
            Ok(None)
        }
        other => other,
    }
}

fn viewport(bridge: &Socket) -> Result<Option<Picture>> {
    let mut reply = bridge.call("viewport", "{}")?;
    if reply.json()?["hides_colours"] == true {
        reply.warnings.push(SOLID.into());
    }
    Ok(reply.picture.is_some().then(|| reply.into()))
}

/// None while Blender is still finding out.
fn gpu_works(bridge: &Socket) -> Result<Option<bool>> {
    Ok(bridge.call("gpu", "{}")?.json()?["works"].as_bool())
}

fn render(bridge: &Socket, engine: &str, side: u32, note: &str) -> Result<Picture> {
    let arguments = json!({ "engine": engine, "max_size": side });
    let mut reply = bridge.call("render", &arguments.to_string())?;
    reply.warnings.push(note.into());
    if reply.json()?["own_camera"] == false {
        reply.warnings.push(NO_CAMERA.into());
    }
    Ok(reply.into())
}
