/*
 * PCI Express NPU: fault injection
 *
 * Each fault is a property, which qom-set can also change at run time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "npu.h"
#include "trace.h"

static void npu_inject_get(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    enum npu_injection injection = GPOINTER_TO_UINT(opaque);
    NPUState *s = NPU(obj);
    int32_t nth = s->model ? npu_model_countdown(s->model, injection)
                           : s->injections[injection];

    visit_type_int32(v, name, &nth, errp);
}

static void npu_inject_set(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    enum npu_injection injection = GPOINTER_TO_UINT(opaque);
    NPUState *s = NPU(obj);
    int32_t nth;

    if (!visit_type_int32(v, name, &nth, errp)) {
        return;
    }
    if (nth < NPU_INJECT_ALWAYS) {
        error_setg(errp, "%s must be N to fail at the Nth chance, "
                   "-1 to fail at each, or 0", name);
        return;
    }

    trace_npu_inject_armed(npu_injection_name(injection), nth);
    if (s->model) {
        npu_model_inject(s->model, injection, nth);
    } else {
        s->injections[injection] = nth;
    }
}

void npu_inject_add_properties(ObjectClass *klass)
{
    for (int i = 0; i < NPU_INJECTION_COUNT; i++) {
        g_autofree char *name = g_strconcat("inject-", npu_injection_name(i),
                                            NULL);

        object_class_property_add(klass, name, "int32", npu_inject_get,
                                  npu_inject_set, NULL, GUINT_TO_POINTER(i));
        object_class_property_set_description(klass, name,
            "Fail at the Nth chance from now; -1: at each; 0: never");
    }
}

void npu_inject_realize(NPUState *s)
{
    for (int i = 0; i < NPU_INJECTION_COUNT; i++) {
        npu_model_inject(s->model, i, s->injections[i]);
    }
}

void npu_inject_trace(void *opaque, enum npu_injection injection)
{
    trace_npu_inject_fired(npu_injection_name(injection));
}
