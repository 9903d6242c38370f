//! The parts of an XML document that can bear on a flux polytope, as a tree.

use std::borrow::Cow;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Fault;
use crate::source::line_at;

const MOST_DEPTH: usize = 200;
/// These hold nine tenths of a genome-scale file, and nothing that changes its set.
const SKIPPED: [&str; 7] = [
    "notes",
    "annotation",
    "geneProductAssociation",
    "listOfGeneProducts",
    "listOfGroups",
    "listOfLayouts",
    "listOfUnitDefinitions",
];

/// An element. Names are local, since files bind the fbc prefix as they like.
pub(super) struct Element<'a> {
    pub children: Vec<Element<'a>>,
    /// The pieces of text between the children.
    pub text: Vec<Cow<'a, str>>,
    tag: BytesStart<'a>,
    document: &'a str,
    offset: usize,
}

impl<'a> Element<'a> {
    pub fn parse(document: &'a str) -> Result<Self, Fault> {
        let mut reader = Reader::from_str(document);
        reader.config_mut().trim_text(true);
        let mut open: Vec<Element<'a>> = Vec::new();
        let broken = |offset: u64, cause: &dyn std::fmt::Display| {
            Fault::at(line_at(document, offset as usize), format!("this is not well-formed XML: {cause}"))
        };
        loop {
            let event = reader.read_event().map_err(|error| match error {
                quick_xml::Error::Syntax(_) => {
                    broken(reader.error_position(), &"a tag is not closed; the file may have been cut off")
                }
                error => broken(reader.error_position(), &error),
            })?;
            let offset = reader.buffer_position() as usize;
            let new = |tag| Element { children: Vec::new(), text: Vec::new(), tag, document, offset };
            let finished = match event {
                Event::Start(tag) if SKIPPED.contains(&tag.local_name().into_inner()) => {
                    reader.read_to_end(tag.name()).map_err(|error| broken(offset as u64, &error))?;
                    None
                }
                Event::Start(tag) if open.len() == MOST_DEPTH => {
                    return Err(new(tag).fault(format!("elements are nested more than {MOST_DEPTH} deep")));
                }
                Event::Start(tag) => {
                    open.push(new(tag));
                    None
                }
                Event::Text(text) => {
                    open.last_mut()
                        .map(|parent| &mut parent.text)
                        .into_iter()
                        .for_each(|all| all.push(text.clone().into_inner()));
                    None
                }
                Event::Empty(tag) => Some(new(tag)),
                Event::End(_) => open.pop(),
                Event::Eof => return Err(broken(offset as u64, &"the file ends early; it may have been cut off")),
                _ => None,
            };
            let Some(element) = finished else { continue };
            if let Some(Err(error)) = element.tag.attributes().find(Result::is_err) {
                return Err(broken(element.offset as u64, &error));
            }
            match open.last_mut() {
                Some(parent) => parent.children.push(element),
                None => return Ok(element),
            }
        }
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn fault(&self, cause: impl ToString) -> Fault {
        Fault::at(line_at(self.document, self.offset), cause)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    /// The items of the child lists with the given name.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &Self> {
        let lists = self.children.iter().filter(move |child| child.name() == name);
        lists.flat_map(|list| &list.children).filter(|item| !SKIPPED.contains(&item.name()))
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let found = attributes
            .with_checks(false)
            .flatten()
            .find(|attribute| attribute.key.local_name().into_inner() == name)?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).unwrap_or(found.value))
    }

    pub fn required(&self, name: &str) -> Result<Cow<'_, str>, Fault> {
        self.attribute(name).ok_or_else(|| self.fault(format!("<{}> has no `{name}`", self.name())))
    }

    /// Reads a number as XML Schema writes it, `INF` included.
    pub fn number(&self, text: &str) -> Result<f64, Fault> {
        let number = text.trim().parse().ok().filter(|number: &f64| !number.is_nan());
        number.ok_or_else(|| {
            self.fault(format!("`{}` in <{}> is not a number", crate::error::excerpt(text), self.name()))
        })
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>, Fault> {
        let read = |text: Cow<'_, str>| match text.trim().to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(self.fault(format!("`{name}` must be true or false, not `{text}`"))),
        };
        self.attribute(name).map(read).transpose()
    }
}
