//! OpenCL's codes for images and samplers.

use std::ptr;

use opencl3::memory::{self as cl, cl_image_desc, cl_image_format};

use crate::element::Scalar;
use crate::image::{Addressing, Filter, ImageShape};

/// Gives `None` for a pixel that OpenCL has no format for.
pub(super) fn format(shape: &ImageShape) -> Option<cl_image_format> {
    let image_channel_order = match shape.pixel.lanes {
        1 => cl::CL_R,
        2 => cl::CL_RG,
        4 => cl::CL_RGBA,
        _ => return None,
    };
    let image_channel_data_type = match (shape.pixel.scalar, shape.normalized) {
        (Scalar::I8, true) => cl::CL_SNORM_INT8,
        (Scalar::U8, true) => cl::CL_UNORM_INT8,
        (Scalar::I16, true) => cl::CL_SNORM_INT16,
        (Scalar::U16, true) => cl::CL_UNORM_INT16,
        (Scalar::I8, false) => cl::CL_SIGNED_INT8,
        (Scalar::U8, false) => cl::CL_UNSIGNED_INT8,
        (Scalar::I16, false) => cl::CL_SIGNED_INT16,
        (Scalar::U16, false) => cl::CL_UNSIGNED_INT16,
        (Scalar::I32, false) => cl::CL_SIGNED_INT32,
        (Scalar::U32, false) => cl::CL_UNSIGNED_INT32,
        (Scalar::F16, false) => cl::CL_HALF_FLOAT,
        (Scalar::F32, false) => cl::CL_FLOAT,
        _ => return None,
    };
    Some(cl_image_format {
        image_channel_order,
        image_channel_data_type,
    })
}

/// The pixels along all three dimensions.
pub(super) fn region(shape: &ImageShape) -> [usize; 3] {
    [0, 1, 2].map(|axis| shape.sizes.get(axis).copied().unwrap_or(1))
}

pub(super) fn description(shape: &ImageShape) -> cl_image_desc {
    let [image_width, image_height, image_depth] = region(shape);
    cl_image_desc {
        image_type: match shape.sizes.len() {
            1 => cl::CL_MEM_OBJECT_IMAGE1D,
            2 => cl::CL_MEM_OBJECT_IMAGE2D,
            _ => cl::CL_MEM_OBJECT_IMAGE3D,
        },
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

pub(super) fn addressing(addressing: Addressing) -> u32 {
    match addressing {
        Addressing::None => cl::CL_ADDRESS_NONE,
        Addressing::Clamp => cl::CL_ADDRESS_CLAMP,
        Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
    }
}

pub(super) fn filter(filter: Filter) -> u32 {
    match filter {
        Filter::Nearest => cl::CL_FILTER_NEAREST,
        Filter::Linear => cl::CL_FILTER_LINEAR,
    }
}
