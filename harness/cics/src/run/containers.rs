//! Channels and their containers.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use super::Case;
use crate::{
    conditions::Condition,
    request::{Done, Request, raise},
};

/// Programs that hand one on all see the same containers.
#[derive(Clone, Default)]
pub struct Channel {
    pub name: String,
    pub containers: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
}

impl Channel {
    /// Another with what it now holds, for another task.
    pub fn copied(&self) -> Self {
        Self { name: self.name.clone(), containers: Rc::new((*self.containers).clone()) }
    }
}

impl Case<'_> {
    /// The channel that a command names, if it names one. With `makes`, one that the program does not have is made.
    pub(super) fn named_channel(&mut self, request: &Request, makes: bool) -> Done<Option<Channel>> {
        let Some(name) = request.has("CHANNEL").then(|| request.name("CHANNEL", 16)) else { return Ok(None) };
        let level = self.level();
        match level.channel.iter().chain(&level.made).find(|channel| channel.name == name) {
            Some(channel) => Ok(Some(channel.clone())),
            None if !makes => raise(Condition::CHANNELERR, 2),
            None if name.is_empty() || name.contains([' ', '\0']) => raise(Condition::CHANNELERR, 1),
            None => {
                level.made.push(Channel { name, ..Channel::default() });
                Ok(level.made.last().cloned())
            }
        }
    }

    fn channel_for(&mut self, request: &Request, makes: bool) -> Done<Channel> {
        let channel = self.named_channel(request, makes)?.or_else(|| self.level().channel.clone());
        channel.map_or(raise(Condition::INVREQ, 4), Ok)
    }

    pub(super) fn put_container(&mut self, request: &Request) -> Done {
        let (name, channel) = (request.name("CONTAINER", 16), self.channel_for(request, true)?);
        if name.is_empty() || name.contains([' ', '\0']) {
            return raise(Condition::CONTAINERERR, 18);
        } else if request.length("FROM", "FLENGTH").is_none() {
            return raise(Condition::LENGERR, 1);
        }
        channel.containers.borrow_mut().insert(name, request.sent("FROM", "FLENGTH")?);
        Ok(())
    }

    pub(super) fn get_container(&mut self, request: &Request) -> Done {
        let channel = self.channel_for(request, false)?;
        match channel.containers.borrow().get(&request.name("CONTAINER", 16)) {
            None => raise(Condition::CONTAINERERR, 10),
            Some(data) if request.has("NODATA") => {
                request.set_number("FLENGTH", data.len() as i64);
                Ok(())
            }
            Some(data) => request.deliver(data, request.length("INTO", "FLENGTH"), "FLENGTH", 11),
        }
    }

    /// Gives each container that is a data set what the case's channel has in the end.
    pub(super) fn leave_containers(&mut self) {
        let Some((channel, given)) = self.due.channel.take() else { return };
        let mut left = channel.containers.take();
        for container in &self.region.containers {
            let data = left.remove(&container.name);
            let is_changed = data.as_ref() != given.get(&container.name);
            let content = match (container.length, data) {
                (0, data) => data.unwrap_or_default(),
                (_, data) => container.content(&container.items(&data.unwrap_or_default())),
            };
            self.host.leave(container.port, content, is_changed);
        }
        left.keys().for_each(|name| self.host.stray(&format!("the container {name}")));
    }
}
