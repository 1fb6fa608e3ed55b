//! The devices that a run checks against.

use super::{Device, Vendor};
use crate::report::Api;

#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    /// Never empty.
    pub devices: Vec<Device>,
    /// The user chose these, by flag or config.
    pub named: bool,
    /// The user says that buffers may hold more than 2^31 elements.
    pub large_inputs: bool,
}

impl Targets {
    /// The targets of one dialect, each with its index. Of the defaults, NVIDIA is for CUDA only and AMD for HIP only.
    pub fn of(&self, api: Api) -> impl Iterator<Item = (usize, &Device)> {
        self.devices.iter().enumerate().filter(move |(_, device)| match device.vendor {
            Vendor::Nvidia => self.named || api == Api::Cuda,
            Vendor::Amd => self.named || api == Api::Hip,
            Vendor::Intel | Vendor::Other => true,
        })
    }
}
