//! Problem files whose expressions are cheap enough one by one, but not together.

use crate::project::{Project, assert_says};

#[test]
fn derived_constants_and_lists_of_values_count_together() {
    let project = Project::without_opencl();
    for table in ["space.parameters.X = [1]\n[derived]", "[space.parameters]"] {
        let mut problem = format!("command.run = ['true']\n{table}\n");
        for number in 0..1000 {
            problem += &format!(
                "N{number} = 'sum([len(row) for row in [range(10**4)] for i in range(750)])'\n"
            );
        }
        project.write("problem.toml", problem);
        assert_says(
            &project.refuse("space problem.toml"),
            &["problem.toml:", "too many steps together"],
        );
    }
}
