//! Asks the driver what a kernel takes.

use opencl3::error_codes::ClError;
use opencl3::kernel::{
    CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_CONST, Kernel,
};
use opencl3::program::Program;
use tunelab_space::Limits;

use super::session::Session;
use crate::element::{Element, Scalar};
use crate::fault::Fault;
use crate::protocol::{SourceCode, TypeMeaning, TypeName};
use crate::signature::{KernelParameter, Passing, Resources, Signature};

pub(super) fn kernel_names(program: &Program) -> Vec<String> {
    let names = program.kernel_names().split(';');
    // For a program without kernels, PoCL gives a stray byte.
    let is_name =
        |name: &&str| name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    names.filter(is_name).map(str::to_owned).collect()
}

pub(super) fn describe(
    program: &Program,
    entry: &str,
    session: &Session,
) -> Result<Signature, ClError> {
    let kernel = Kernel::create(program, entry)?;
    let parameters = (0..kernel.num_args()?)
        .map(|index| parameter(&kernel, index).ok())
        .collect();
    let bytes = kernel.get_local_mem_size(session.device.id())?;
    Ok(Signature {
        entry: entry.to_owned(),
        parameters,
        resources: (bytes > Limits::DRIVER_BYTES).then(|| Resources {
            shared_bytes: bytes as usize,
            ..Resources::default()
        }),
    })
}

fn parameter(kernel: &Kernel, index: u32) -> Result<KernelParameter, ClError> {
    let written = kernel.get_arg_type_name(index)?;
    let type_name = written
        .trim_end_matches(['*', ' '])
        .replace("unsigned ", "u");
    let is_image = type_name.starts_with("image") && type_name.ends_with("_t");
    // A typedef can hide the star of a pointer, but not its address space.
    let passing = match kernel.get_arg_address_qualifier(index)? {
        _ if is_image => Passing::Image,
        _ if type_name == "sampler_t" => Passing::Sampler,
        CL_KERNEL_ARG_ADDRESS_PRIVATE => Passing::Value,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Passing::Constant,
        _ => Passing::Global,
    };
    let is_const = if is_image {
        kernel.get_arg_access_qualifier(index)? == CL_KERNEL_ARG_ACCESS_READ_ONLY
    } else {
        kernel.get_arg_type_qualifier(index)? & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
    };
    Ok(KernelParameter {
        name: kernel.get_arg_name(index)?,
        element: Element::named_in_opencl(&type_name),
        bytes: None,
        type_name,
        passing,
        is_const,
    })
}

/// The driver names a typedef and not what it stands for. So for each name the program gets one more kernel,
/// whose required work-group size, which can be asked for, is the type's number. Another tells its bytes.
pub(super) fn resolve_types(
    session: &Session,
    code: &SourceCode,
    names: &[TypeName],
) -> Result<Vec<TypeMeaning>, Fault> {
    let mut probing = code.clone();
    probing.text += "\n";
    for (number, name) in names.iter().enumerate() {
        probing.text += &probe(number, &name.text);
        if name.is_value {
            probing.text += &size_probe(number, &name.text);
        }
    }
    let (program, _) = session.compile(&probing)?;
    let group_size = |entry: String| {
        let kernel = Kernel::create(&program, &entry)?;
        let sizes = kernel.get_compile_work_group_size(session.device.id())?;
        Ok::<_, ClError>(sizes.first().copied())
    };
    let mut meanings = Vec::new();
    for (number, name) in names.iter().enumerate() {
        let mut meaning = TypeMeaning::default();
        let size = group_size(format!("tunelab_probe_{number}"))?;
        if let Some(place) = size.and_then(|size| size.checked_sub(2)) {
            meaning.element = Element::all_in_opencl().nth(place);
        }
        if name.is_value {
            meaning.bytes = group_size(format!("tunelab_size_{number}"))?;
        }
        meanings.push(meaning);
    }
    Ok(meanings)
}

fn size_probe(number: usize, name: &str) -> String {
    format!(
        "kernel __attribute__((reqd_work_group_size(sizeof({name}), 1, 1))) \
         void tunelab_size_{number}(global int* tunelab_unused) {{}}\n"
    )
}

/// A kernel whose size is 2 more than the place of the type `name` among all elements, or else 1.
fn probe(number: usize, name: &str) -> String {
    let mut text = "kernel __attribute__((reqd_work_group_size(1\n".to_owned();
    for (place, element) in Element::all_in_opencl().enumerate() {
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
