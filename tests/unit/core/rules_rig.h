/* For the tests of steps that are made of rules. */
#ifndef WEIR_TESTS_RULES_RIG_H
#define WEIR_TESTS_RULES_RIG_H

#include "tests/unit/core/rig.h"

#define COPY(input, output) "{'inputs':['" input "'],'output':'" output "'}"
#define SET(inputs, expression, output) \
    "{'inputs':[" inputs "],'expression':'" expression "','output':'" output "'}"
#define REMOVE(input) COPY(input, "")
#define WHEN(inputs, expression) "{'inputs':[" inputs "],'expression':'" expression "'}"
#define ALL COPY("*", "*") ","
#define GRAPH(rules) "'rules':[" rules "]"
#define CLASSIC(rules) "'dialect':'classic','rules':[" rules "]"
/* Declares $context(d), whose rows rules_load_rows gives. */
#define BY_ID "'datasets':[{'key':'set.1 as d','inputs':['id','$context.id'],'expression':'$1 == $2'}],"

/* The plan f/in -> f/s -> f/out, which takes any topic. A branch's false port leads to f/else. */
const char *rules_plan_text(struct rig *rig, const char *type, const char *options);
void rules_plan(struct rig *rig, const char *type, const char *options);
void rules_load_rows(struct rig *rig);

/* The payload that reaches f/out, or else as rig_send without "f/s ruleFailed: ". */
const char *rules_send(struct rig *rig, const char *payload);

/* The step's load error, or else its description and then a line for each warning, with ' for ". */
const char *rules_check(struct rig *rig, const char *type, const char *options);

#endif
