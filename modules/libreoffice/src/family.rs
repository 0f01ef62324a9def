//! The kind of document that each target works on.

use libremodular_sdk::{Failure, Page, Reply, Result, Socket, json};

#[derive(PartialEq)]
pub struct Family {
    /// Its name in the manifest's operations, and the end of its target's name.
    pub key: &'static str,
    pub title: &'static str,
    pub filters: &'static str,
}

pub const WRITER: Family = Family {
    key: "writer",
    title: "Writer",
    filters: "`writer8`, `writer_pdf_Export`, `MS Word 2007 XML`",
};
pub const CALC: Family = Family {
    key: "calc",
    title: "Calc",
    filters: "`calc8`, `calc_pdf_Export`, `Calc MS Excel 2007 XML`, `Text - txt - csv (StarCalc)`",
};
pub const IMPRESS: Family = Family {
    key: "impress",
    title: "Impress",
    filters: "`impress8`, `impress_pdf_Export`, `Impress MS PowerPoint 2007 XML`",
};

impl Family {
    pub fn of_target(target: &str) -> Result<&'static Self> {
        [&WRITER, &CALC, &IMPRESS]
            .into_iter()
            .find(|family| target.strip_prefix("libreoffice-") == Some(family.key))
            .ok_or_else(|| Failure::Denied(format!("{target} is not a LibreOffice target")))
    }

    pub fn state(&self, bridge: &Socket, page: Page) -> Result<Reply> {
        let arguments = json!({ "family": self.key, "offset": page.offset, "limit": page.limit });
        bridge.call("state", &arguments.to_string())
    }

    pub fn is_open(&self, bridge: &Socket) -> Result<bool> {
        let reply = self.state(
            bridge,
            Page {
                offset: 0,
                limit: 1,
            },
        )?;
        Ok(!reply.json()?["active"].is_null())
    }

    pub fn how_to_open(&self) -> String {
        format!(
            "No {} document is open, so `doc` is None. Give execute_script a file's path as \
             `document`, or make one with \
             `doc = desktop.loadComponentFromURL(\"private:factory/s{}\", \"_blank\", 0, ())`.",
            self.title, self.key
        )
    }
}
