//! Asks the driver what a kernel takes.

use opencl3::error_codes::ClError;
use opencl3::kernel::{
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_PRIVATE,
    CL_KERNEL_ARG_TYPE_CONST, Kernel,
};
use opencl3::program::Program;

use super::session::Session;
use crate::element::{Element, Scalar};
use crate::fault::Fault;
use crate::protocol::SourceCode;
use crate::signature::{KernelParameter, Passing, Signature};

pub(super) fn kernel_names(program: &Program) -> Vec<String> {
    let names = program.kernel_names().split(';');
    // For a program without kernels, PoCL gives a stray byte.
    let is_name =
        |name: &&str| name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    names.filter(is_name).map(str::to_owned).collect()
}

pub(super) fn describe(program: &Program, entry: &str) -> Result<Signature, ClError> {
    let kernel = Kernel::create(program, entry)?;
    let parameters = (0..kernel.num_args()?)
        .map(|index| parameter(&kernel, index).ok())
        .collect();
    Ok(Signature {
        entry: entry.to_owned(),
        parameters,
    })
}

fn parameter(kernel: &Kernel, index: u32) -> Result<KernelParameter, ClError> {
    let written = kernel.get_arg_type_name(index)?;
    let type_name = written
        .trim_end_matches(['*', ' '])
        .replace("unsigned ", "u");
    let is_handle =
        type_name == "sampler_t" || (type_name.starts_with("image") && type_name.ends_with("_t"));
    // A typedef can hide the star of a pointer, but not its address space.
    let passing = match kernel.get_arg_address_qualifier(index)? {
        _ if is_handle => Passing::Handle,
        CL_KERNEL_ARG_ADDRESS_PRIVATE => Passing::Value,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Passing::Constant,
        _ => Passing::Global,
    };
    let is_const = kernel.get_arg_type_qualifier(index)? & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    Ok(KernelParameter {
        name: kernel.get_arg_name(index)?,
        type_name,
        passing,
        is_const,
    })
}

/// The driver names a typedef and not what it stands for. So for each name the program gets one more kernel,
/// whose required work-group size, which can be asked for, is the type's number.
pub(super) fn resolve_types(
    session: &Session,
    code: &SourceCode,
    names: &[String],
) -> Result<Vec<Option<Element>>, Fault> {
    let mut probing = code.clone();
    probing.text += "\n";
    for (number, name) in names.iter().enumerate() {
        probing.text += &probe(number, name);
    }
    let (program, _) = session.compile(&probing)?;
    let mut elements = Vec::new();
    for number in 0..names.len() {
        let kernel = Kernel::create(&program, &format!("tunelab_probe_{number}"))?;
        let size = kernel.get_compile_work_group_size(session.device.id())?;
        let type_number = size.first().and_then(|size| size.checked_sub(2));
        elements.push(type_number.and_then(|type_number| Element::all().nth(type_number)));
    }
    Ok(elements)
}

/// A kernel whose size is 2 more than the place of the type `name` among all elements, or else 1.
fn probe(number: usize, name: &str) -> String {
    let mut text = "kernel __attribute__((reqd_work_group_size(1\n".to_owned();
    for (place, element) in Element::all().enumerate() {
        let condition = match element.scalar {
            Scalar::F64 => "defined(cl_khr_fp64)",
            Scalar::F16 if element.lanes > 1 => "defined(cl_khr_fp16)",
            _ => "1",
        };
        let is_it = format!(
            "__builtin_types_compatible_p({name}, {})",
            element.opencl_name()
        );
        text += &format!("#if {condition}\n+ {} * {is_it}\n#endif\n", place + 1);
    }
    text + &format!(", 1, 1))) void tunelab_probe_{number}(global int* tunelab_unused) {{}}\n")
}
