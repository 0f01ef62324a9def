//! `choices`: what the model chose, to read. None of it can be handed back to the hub.

use wasmtime::Result;

use super::Capabilities;
use super::contract::choices::{self, Area};
use crate::call::Choice;

impl Capabilities {
    fn choice(&self) -> Result<Choice> {
        self.count()?;
        Ok(self.call.record().choice.clone())
    }
}

impl choices::Host for Capabilities {
    async fn document(&mut self) -> Result<Option<String>> {
        let Choice { document, path, .. } = self.choice()?;
        Ok(path.map(|it| it.to_string_lossy().into()).or(document))
    }

    async fn staged_file(&mut self) -> Result<Option<String>> {
        Ok(self.choice()?.staged)
    }

    async fn page_number(&mut self) -> Result<Option<u32>> {
        Ok(self.choice()?.page)
    }

    async fn region(&mut self) -> Result<Option<Area>> {
        let area = |[left, top, right, bottom]: [f64; 4]| Area {
            left,
            top,
            right,
            bottom,
        };
        Ok(self.choice()?.region.map(area))
    }

    async fn view(&mut self) -> Result<Option<String>> {
        Ok(self.choice()?.view)
    }

    async fn api(&mut self) -> Result<Option<String>> {
        Ok(self.choice()?.api)
    }

    async fn set_page_count(&mut self, count: u32) -> Result<()> {
        self.count()?;
        self.call.record().page_count = Some(count);
        Ok(())
    }
}
